// Frozen: see docs/compatibility.md. Two layers, of which one is a result.
func.func @main(%x: tensor<?x2xf32> {ref.name = "x"}) -> (tensor<?x2xf32> {ref.name = "doubled"}) {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %sums = ref.fully_connected %x, %w : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32> loc("dense/sums")
  %doubled = arith.addf %sums, %sums : tensor<?x2xf32>
  return %doubled : tensor<?x2xf32>
}
