"""One module for each kind of model. Each has a `Settings` recipe and a `build` that returns a `Task`."""
