refops_fuzzer(fuzz-literal RefOpsTensor)
refops_fuzzer(fuzz-npy RefOpsTensor)
