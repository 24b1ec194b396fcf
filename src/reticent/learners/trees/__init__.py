"""The learners whose rules a recipient could read: C4.5, PART, BFTree, ADTree and CART."""
