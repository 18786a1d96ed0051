// Frozen: see docs/compatibility.md. Two rows of history, and a running total.

func.func @main(%new: tensor<2x?xf32> {ref.name = "new"},
                %history: tensor<2x?xf32> {ref.name = "past.history"},
                %total: tensor<2xf32> {ref.name = "past.total"})
    -> (tensor<2xf32> {ref.name = "sums"}, tensor<2x?xf32> {ref.name = "present.history"},
        tensor<2xf32> {ref.name = "present.total"}) {
  %longer = tensor.concat dim(1) %history, %new : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %sums = linalg.reduce { arith.addf } ins(%longer : tensor<2x?xf32>) outs(%zeros : tensor<2xf32>) dimensions = [1]
  %greater = arith.addf %total, %sums : tensor<2xf32>
  return %sums, %longer, %greater : tensor<2xf32>, tensor<2x?xf32>, tensor<2xf32>
}
