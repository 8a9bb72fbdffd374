"""The methods of `Newsletter`, in a small group for each kind of thing."""
