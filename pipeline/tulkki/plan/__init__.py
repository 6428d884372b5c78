"""What there is to do, and doing it. The command line and the DAGs both come in here."""
