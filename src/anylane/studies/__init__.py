"""Many runs: arms, seeds and test conditions, on local processes or Ray, with statistics and a report."""
