"""What bots know of Go Fish: inference, luck, playouts, the environments and the house bots."""
