"""Co-training: what a sure modality may teach the other one."""
