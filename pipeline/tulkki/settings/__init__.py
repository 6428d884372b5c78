"""What users write in YAML. Unknown keys are refused."""
