"""The study of "The Right to Be Forgotten": what erasing and anonymizing cost a classifier."""
