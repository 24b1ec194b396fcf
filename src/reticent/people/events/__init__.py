"""Tables of events, such as visits or lab results, that are released together with the table of their people."""
