"""Securing a Prefect server, which by default accepts requests from any user and any web page."""

# For a server whose port is not known in advance. No page has this origin, and a same-origin
# request needs no CORS permission.
NO_CROSS_ORIGIN = "http://no-origin.invalid"


def build_security_variables(password: str, origin: str = NO_CROSS_ORIGIN) -> dict[str, str]:
    """Return environment variables with which a server requires `password` and clients send it."""
    return {
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origin,
    }
