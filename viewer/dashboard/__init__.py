"""How the gateway's pages are drawn. Their templates and scripts are in templates/dashboard and static/dashboard."""
