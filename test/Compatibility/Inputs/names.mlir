// Frozen: see docs/compatibility.md.
func.func @main(%x: tensor<?x2xf32> {ref.name = "x", ref.dimensions = ["batch", ""]},
                %shift: tensor<?x2xf32> {ref.name = "shift", ref.dimensions = ["batch", ""]})
    -> (tensor<?x2xf32> {ref.name = "product"},
        tensor<?x2xf32> {ref.name = "shifted", ref.dimensions = ["batch", "class"]}) {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %product = ref.fully_connected %x, %w : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %shifted = arith.addf %product, %shift : tensor<?x2xf32>
  return %product, %shifted : tensor<?x2xf32>, tensor<?x2xf32>
}
