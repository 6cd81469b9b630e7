"""The stages that every command shares: load, measure, summarise."""
