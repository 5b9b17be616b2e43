"""Records turned into inked lines. Nothing here touches a widget, so workers can call all of it."""
