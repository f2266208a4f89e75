"""Each stage of kbart beside its peers, in the same run and on the same inputs."""
