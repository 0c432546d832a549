"""How often Tapproof passes a broken app, or fails a sound one. See docs/error-rate.md."""
