"""The schedulers, the extensions and the first pipeline. `settings/components.py` names them."""
