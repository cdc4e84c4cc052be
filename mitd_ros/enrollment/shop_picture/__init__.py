"""Finding a product and its flat faces in a picture with a plain ground, as shops publish them."""
