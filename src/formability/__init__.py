"""Will this sheet steel crack? The Python interface is `formability.api`."""
