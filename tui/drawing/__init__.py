"""Records turned into styled lines. Nothing here touches a widget, so workers can call all of it."""
