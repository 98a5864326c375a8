"""What binds a policy's choice: θ_min, the operator's rules and the objective."""
