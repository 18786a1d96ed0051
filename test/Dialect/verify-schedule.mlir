// RUN: ref-opt %s --split-input-file --verify-diagnostics

func.func @not_a_dictionary(%p: tensor<2xi1>) {
  // expected-error @+1 {{ref.schedule must be a dictionary}}
  %r = ref.logical_binary and %p, %p {ref.schedule = 4} : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @unknown_key(%p: tensor<2xi1>) {
  // expected-error @+1 {{schedule has the unknown key "lane"; the keys are lanes,}}
  %r = ref.logical_binary and %p, %p {ref.schedule = {lane = 4}} : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @out_of_range(%p: tensor<2xi1>) {
  // expected-error @+1 {{it must be an integer from 1 to}}
  %r = ref.logical_binary and %p, %p {ref.schedule = {lanes = 0}} : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @not_a_flag(%p: tensor<2xi1>) {
  // expected-error @+1 {{it must be true or false}}
  %r = ref.logical_binary and %p, %p {ref.schedule = {pack = 1}} : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @unknown_dot(%p: tensor<2xi1>) {
  // expected-error @+1 {{it must be one of "fma",}}
  %r = ref.logical_binary and %p, %p {ref.schedule = {dot = "vpmaddubsw"}} : (tensor<2xi1>, tensor<2xi1>) -> tensor<2xi1>
  return
}
