// Its next token is the sum of all so far, modulo 7.

func.func @main(%ids: tensor<1x?xi64> {ref.name = "input_ids"},
                %past: tensor<1x?xi64> {ref.name = "past_key_values.0"})
    -> (tensor<1x?x7xf32> {ref.name = "logits"}, tensor<1x?xi64> {ref.name = "present.0"}) {
  %present = tensor.concat dim(1) %past, %ids : (tensor<1x?xi64>, tensor<1x?xi64>) -> tensor<1x?xi64>
  %none = arith.constant dense<0> : tensor<i64>
  %sums = linalg.reduce { arith.addi } ins(%present : tensor<1x?xi64>) outs(%none : tensor<i64>) dimensions = [0, 1]
  %sum = tensor.extract %sums[] : tensor<i64>
  %seven = arith.constant 7 : i64
  %next = arith.remsi %sum, %seven : i64
  %one = arith.constant 1 : index
  %count = tensor.dim %ids, %one : tensor<1x?xi64>
  %logits = tensor.generate %count {
  ^bb0(%batch: index, %position: index, %token: index):
    %number = arith.index_cast %token : index to i64
    %isNext = arith.cmpi eq, %number, %next : i64
    %logit = arith.uitofp %isNext : i1 to f32
    tensor.yield %logit : f32
  } : tensor<1x?x7xf32>
  return %logits, %present : tensor<1x?x7xf32>, tensor<1x?xi64>
}
