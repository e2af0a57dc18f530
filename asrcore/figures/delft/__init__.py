"""The figures of the Delft chain's two pages."""
