"""The GNU Radio blocks and the process that runs them. Nothing else imports GNU Radio."""
