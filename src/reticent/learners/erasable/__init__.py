"""A random forest that depends only on the rows that it holds, so that removing one leaves no trace of it.

Every random choice is a hash of the seed and of what is being chosen, and every sum is one of whole numbers. So neither
the order of the rows nor the rows that were once there can matter.
"""
