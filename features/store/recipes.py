"""The recipe that a store's vectors were made by."""

import json

from sitevec.features.extraction.recipe import Recipe
from sitevec.features.store.database import Database


def stored_recipe(db: Database, recipe_id: int | None = None) -> Recipe | None:
    """The store's current recipe, or the one with the given id. None before the first crawl."""
    wanted = current_recipe_id(db) if recipe_id is None else recipe_id
    settings = db.value("SELECT settings FROM recipes WHERE id = ?", wanted)
    return Recipe.from_dict(json.loads(settings)) if settings else None


def current_recipe_id(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) FROM recipes"))


def adopt_recipe(db: Database, recipe: Recipe) -> int:
    """Make `recipe` the store's, and return its id."""
    recipe_id = current_recipe_id(db) + 1
    db.execute("INSERT INTO recipes VALUES (?, ?)", recipe_id, json.dumps(recipe.to_dict()))
    return recipe_id
