// Ops that the compiler may refuse still have a meaning to the reference.
// DEFINE: %{run} = ref-runner %s --reference --entry

// 6 takes 8 steps of the Collatz sequence to reach 1.
// RUN: %{run} while --input i32=6 --expect i32=8
func.func @while(%start: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %r:2 = scf.while (%n = %start, %steps = %c0) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %n, %c1 : i32
    scf.condition(%more) %n, %steps : i32, i32
  } do {
  ^bb0(%n: i32, %steps: i32):
    %odd = arith.trunci %n : i32 to i1
    %half = arith.divui %n, %c2 : i32
    %triple = arith.muli %n, %c3 : i32
    %up = arith.addi %triple, %c1 : i32
    %next = arith.select %odd, %up, %half : i32
    %count = arith.addi %steps, %c1 : i32
    scf.yield %next, %count : i32, i32
  }
  return %r#1 : i32
}

// RUN: %{run} switch --input i64=5 --expect 2xi64=5,5
// RUN: %{run} switch --input i64=7 --expect 2xi64=2,7
// RUN: %{run} switch --input i64=3 --expect 2xi64=0,3
func.func @switch(%n: index) -> tensor<2xindex> {
  %r = scf.index_switch %n -> tensor<2xindex>
  case 5 {
    %splat = tensor.splat %n : tensor<2xindex>
    scf.yield %splat : tensor<2xindex>
  }
  case 7 {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %twos = tensor.from_elements %c2, %c2 : tensor<2xindex>
    %mixed = tensor.insert %n into %twos[%c1] : tensor<2xindex>
    scf.yield %mixed : tensor<2xindex>
  }
  default {
    %ramp = tensor.generate {
    ^bb0(%i: index):
      %value = arith.muli %i, %n : index
      tensor.yield %value : index
    } : tensor<2xindex>
    scf.yield %ramp : tensor<2xindex>
  }
  return %r : tensor<2xindex>
}

// RUN: %{run} named --input 3xbf16=1,2,3 --input 2xbf16=10,1 --expect 2xbf16=12,23
func.func @named(%x: tensor<3xbf16>, %filter: tensor<2xbf16>) -> tensor<2xbf16> {
  %zeros = arith.constant dense<0.> : tensor<2xbf16>
  %r = linalg.conv_1d ins(%x, %filter : tensor<3xbf16>, tensor<2xbf16>) outs(%zeros : tensor<2xbf16>) -> tensor<2xbf16>
  return %r : tensor<2xbf16>
}

// The C library has none of these.
// RUN: %{run} math --input 3xf16=4,0,nan --expect 3xf16=0.5,inf,nan --expect 3xi1=0,1,0 --expect 3xi1=0,0,1
func.func @math(%x: tensor<3xf16>) -> (tensor<3xf16>, tensor<3xi1>, tensor<3xi1>) {
  %r = math.rsqrt %x : tensor<3xf16>
  %infinite = math.isinf %r : tensor<3xf16>
  %nan = math.isnan %r : tensor<3xf16>
  return %r, %infinite, %nan : tensor<3xf16>, tensor<3xi1>, tensor<3xi1>
}
