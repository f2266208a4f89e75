"""One Accelerate loop, and the tasks that it trains."""
