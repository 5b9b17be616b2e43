"""ALFWorld: household games played in text, their two engines and the agents that play them."""
