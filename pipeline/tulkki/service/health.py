"""`python -m tulkki.service.health ADDRESS`: succeeds while the service there is well."""

import sys

import urllib3


def healthy(address: str) -> bool:
    """Airflow answers 200 whatever its state, so the answer has to be read."""
    try:
        health = urllib3.request("GET", f"{address}/api/v2/monitor/health", retries=False, timeout=10).json()
    except urllib3.exceptions.HTTPError, ValueError:
        return False
    return all(health[part]["status"] == "healthy" for part in ("metadatabase", "scheduler", "dag_processor"))


if __name__ == "__main__":
    sys.exit(not healthy(sys.argv[1]))
