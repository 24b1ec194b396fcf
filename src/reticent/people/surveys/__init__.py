"""Tables that are samples: their weights, their households and the population that they were drawn from."""
