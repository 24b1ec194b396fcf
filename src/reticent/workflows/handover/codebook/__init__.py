"""The codebook of a share folder. It is made from the finished file, so it holds no value that the file lacks."""
