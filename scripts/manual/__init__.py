"""Write the tables of the manual from saved measurements."""
