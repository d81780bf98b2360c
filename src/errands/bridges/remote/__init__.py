"""An episode for an agent in another process, over an inherited socket."""
