// A product's inner loop uses the CPU's best instruction at full width, for a
// whole tile of sums. It calls nothing, and keeps nothing on the stack.

// DEFINE: %{flags} =
// DEFINE: %{op} =
// DEFINE: %{lanes} =
// DEFINE: %{check} = ref-compile %s %{flags} --emit asm -o - \
// DEFINE:   | %python %S/Inputs/inner_loop.py %{op} \
// DEFINE:   | FileCheck %s -DOP=%{op} -DLANES=%{lanes} --implicit-check-not=sp \
// DEFINE:     --implicit-check-not=call --implicit-check-not='{{[[:space:]]bl[[:space:]]}}'
// CHECK-COUNT-12: [[OP]]{{.*}}[[LANES]]

// REDEFINE: %{flags} = --entry f32 --triple aarch64-linux-gnu --cpu cortex-a53
// REDEFINE: %{op} = fmla
// REDEFINE: %{lanes} = .4s
// RUN: %{check}

// REDEFINE: %{flags} = --entry int8 --triple aarch64-linux-gnu --cpu cortex-a53
// REDEFINE: %{op} = smlal
// REDEFINE: %{lanes} = .4s
// RUN: %{check}

// REDEFINE: %{flags} = --entry f32 --triple aarch64-linux-gnu --cpu cortex-a76
// REDEFINE: %{op} = fmla
// REDEFINE: %{lanes} = .4s
// RUN: %{check}

// REDEFINE: %{flags} = --entry int8 --triple aarch64-linux-gnu --cpu cortex-a76
// REDEFINE: %{op} = sdot
// REDEFINE: %{lanes} = .16b
// RUN: %{check}

// REDEFINE: %{flags} = --entry int8 --triple aarch64-linux-gnu --cpu neoverse-v1
// REDEFINE: %{op} = smmla
// REDEFINE: %{lanes} = .16b
// RUN: %{check}

// REDEFINE: %{flags} = --entry f32 --triple x86_64-linux-gnu --cpu haswell
// REDEFINE: %{op} = vfmadd
// REDEFINE: %{lanes} = ymm
// RUN: %{check}

// REDEFINE: %{flags} = --entry int8 --triple x86_64-linux-gnu --cpu haswell
// REDEFINE: %{op} = vpmaddwd
// REDEFINE: %{lanes} = ymm
// RUN: %{check}

// REDEFINE: %{flags} = --entry f32 --triple x86_64-linux-gnu --cpu znver4
// REDEFINE: %{op} = vfmadd
// REDEFINE: %{lanes} = zmm
// RUN: %{check}

// REDEFINE: %{flags} = --entry int8 --triple x86_64-linux-gnu --cpu znver4
// REDEFINE: %{op} = vpdpbusd
// REDEFINE: %{lanes} = zmm
// RUN: %{check}

!x = tensor<96x512x!quant.uniform<i8:f32, 0.5:3>>
!w = tensor<512x192x!quant.uniform<i8:f32, 0.25>>
!y = tensor<96x192x!quant.uniform<i8:f32, 64.0>>
func.func @int8(%x: !x, %w: !w) -> !y {
  %y = ref.fully_connected %x, %w : (!x, !w) -> !y
  return %y : !y
}

func.func @f32(%x: tensor<96x512xf32>, %w: tensor<512x192xf32>) -> tensor<96x192xf32> {
  %y = ref.fully_connected %x, %w : (tensor<96x512xf32>, tensor<512x192xf32>) -> tensor<96x192xf32>
  return %y : tensor<96x192xf32>
}
