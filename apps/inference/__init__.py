"""The Open Inference Protocol (V2) over REST, as an adapter on online prediction."""
