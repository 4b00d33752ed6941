"""What people use instead of `sweep`, written in good faith. Each is run as `python -m MODULE JOB.json`."""
