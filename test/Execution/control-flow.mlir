!h = tensor<1x2xf32>

// A recurrent network. Its state steps from (a, b) to relu((b, a + b) + x), so
// through (0, 1), (1, 1), (1, 2), (0, 3) and (3, 13).
// RUN: %each_way ref-runner %s --entry recurrent --input 5x2xf32=0,1,0,0,0,0,-5,0,0,10 --expect 1x2xf32=3,13
// RUN: %each_way ref-runner %s --entry recurrent --no-specialize --input 3x2xf32=0,1,0,0,0,0 --expect 1x2xf32=1,2
// RUN: %each_way ref-runner %s --entry recurrent --no-specialize --input-shape 0x2 --expect 1x2xf32=0
func.func @recurrent(%xs: tensor<?x2xf32>) -> !h {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %steps = tensor.dim %xs, %c0 : tensor<?x2xf32>
  %start = arith.constant dense<0.> : !h
  %last = scf.for %t = %c0 to %steps step %c1 iter_args(%h = %start) -> !h {
    %x = tensor.extract_slice %xs[%t, 0] [1, 2] [1, 1] : tensor<?x2xf32> to tensor<2xf32>
    %next = func.call @cell(%h, %x) : (!h, tensor<2xf32>) -> !h
    scf.yield %next : !h
  }
  return %last : !h
}

func.func private @cell(%h: !h, %x: tensor<2xf32>) -> !h {
  %w = arith.constant dense<[[0., 1.], [1., 1.]]> : tensor<2x2xf32>
  %next = ref.fully_connected %h, %w, %x {activation = #ref.activation<relu>} : (!h, tensor<2x2xf32>, tensor<2xf32>) -> !h
  return %next : !h
}

// RUN: %each_way ref-runner %s --entry branch --input i1=1 --input 1x2xf32=3,4 --expect 1x2xf32=5,8
// RUN: %each_way ref-runner %s --entry branch --input i1=0 --input 1x2xf32=3,4 --expect 1x2xf32=3,4
func.func @branch(%runs: i1, %h: !h) -> !h {
  %r = scf.if %runs -> !h {
    %x = arith.constant dense<1.> : tensor<2xf32>
    %next = func.call @cell(%h, %x) : (!h, tensor<2xf32>) -> !h
    scf.yield %next : !h
  } else {
    scf.yield %h : !h
  }
  return %r : !h
}

// Two carried tensors change places: (a, b) steps to (b, a + b).
// RUN: %each_way ref-runner %s --entry swap --input i64=5 --input 1x2xf32=0,2 --input 1x2xf32=1,1 \
// RUN:   --expect 1x2xf32=5,11 --expect 1x2xf32=8,18
func.func @swap(%steps: index, %a0: !h, %b0: !h) -> (!h, !h) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %t = %c0 to %steps step %c1 iter_args(%a = %a0, %b = %b0) -> (!h, !h) {
    %sum = arith.addf %a, %b : !h
    scf.yield %b, %sum : !h, !h
  }
  return %r#0, %r#1 : !h, !h
}

// A product may become the same result as a read-only argument.
// RUN: %each_way ref-runner %s --entry square_or_not --input i1=1 --input 1x1xf32=3 --expect 1x1xf32=9 --expect 1x1xf32=81
// RUN: %each_way ref-runner %s --entry square_or_not --input i1=0 --input 1x1xf32=3 --expect 1x1xf32=3 --expect 1x1xf32=3
!one = tensor<1x1xf32>
func.func @square_or_not(%c: i1, %x: !one) -> (!one, !one) {
  %square = ref.batch_matmul %x, %x : (!one, !one) -> !one
  %chosen = scf.if %c -> !one {
    scf.yield %square : !one
  } else {
    scf.yield %x : !one
  }
  %computed = scf.if %c -> !one {
    %fourth = ref.batch_matmul %chosen, %chosen : (!one, !one) -> !one
    scf.yield %fourth : !one
  } else {
    scf.yield %x : !one
  }
  return %chosen, %computed : !one, !one
}

// Every step reads the branch's result, so no later temporary may take its place.
// A step adds [2, 4] and swaps: [1, 2], [6, 3], [7, 8], [12, 9].
// RUN: %each_way ref-runner %s --entry branch_before_loop --input i1=1 --input 1x2xf32=1,2 --input 2x2xf32=0,1,1,0 --expect 1x2xf32=12,9
!row = tensor<1x2xf32>
func.func @branch_before_loop(%doubles: i1, %x: !row, %swap: tensor<2x2xf32>) -> !row {
  %t = scf.if %doubles -> !row {
    %twice = arith.addf %x, %x : !row
    scf.yield %twice : !row
  } else {
    %negated = arith.negf %x : !row
    scf.yield %negated : !row
  }
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%state = %x) -> !row {
    %sum = arith.addf %state, %t : !row
    %once = ref.fully_connected %sum, %swap : (!row, tensor<2x2xf32>) -> !row
    %twice = ref.fully_connected %once, %swap : (!row, tensor<2x2xf32>) -> !row
    %thrice = ref.fully_connected %twice, %swap : (!row, tensor<2x2xf32>) -> !row
    scf.yield %thrice : !row
  }
  return %r : !row
}

// A counter stops at the end of its loop even where its next value would wrap.
// RUN: %each_way ref-runner %s --entry narrow_counters --input i8=127 --input i8=100 --expect i32=2 --expect i32=2
// RUN: %each_way ref-runner %s --entry narrow_counters --input i8=-1 --input i8=100 --expect i32=0 --expect i32=3
func.func @narrow_counters(%end: i8, %step: i8) -> (i32, i32) {
  %begin = arith.constant 0 : i8
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %signed = scf.for %i = %begin to %end step %step iter_args(%n = %c0) -> i32 : i8 {
    %next = arith.addi %n, %c1 : i32
    scf.yield %next : i32
  }
  %unsigned = scf.for unsigned %i = %begin to %end step %step iter_args(%n = %c0) -> i32 : i8 {
    %next = arith.addi %n, %c1 : i32
    scf.yield %next : i32
  }
  return %signed, %unsigned : i32, i32
}

// RUN: %each_way ref-runner %s --entry square_rows --input 3x2xf32=1,2,3,4,5,6 --expect 3x2xf32=1,2,9,16,25,36
func.func @square_rows(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c1 to %c3 step %c1 iter_args(%rows = %x) -> tensor<3x2xf32> {
    %row = tensor.extract_slice %rows[%i, 0] [1, 2] [1, 1] : tensor<3x2xf32> to tensor<2xf32>
    %square = arith.mulf %row, %row : tensor<2xf32>
    %next = tensor.insert_slice %square into %rows[%i, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<3x2xf32>
    scf.yield %next : tensor<3x2xf32>
  }
  return %r : tensor<3x2xf32>
}

// The branch folds to a select only once its constant is plain.
// RUN: %each_way ref-runner %s --entry reset_at_step_one --input 2xi8=1,2 --expect 2xi8=7,7
!q = !quant.uniform<i8:f32, 0.5>
func.func @reset_at_step_one(%x: tensor<2x!q>) -> tensor<2x!q> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%state = %x) -> tensor<2x!q> {
    %resets = arith.cmpi eq, %i, %c1 : index
    %next = scf.if %resets -> tensor<2x!q> {
      %bits = arith.constant dense<7> : tensor<2xi8>
      %sevens = quant.scast %bits : tensor<2xi8> to tensor<2x!q>
      scf.yield %sevens : tensor<2x!q>
    } else {
      scf.yield %state : tensor<2x!q>
    }
    scf.yield %next : tensor<2x!q>
  }
  return %y : tensor<2x!q>
}
