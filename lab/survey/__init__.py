"""Pictures of what `cogradio sense` finds."""
