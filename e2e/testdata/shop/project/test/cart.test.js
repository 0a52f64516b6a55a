const assert = require('node:assert');
const { test } = require('node:test');
const { total } = require('../src/cart');

test('adds up the lines', () => {
  assert.strictEqual(total([{ price: 100, quantity: 2 }, { price: 50, quantity: 1 }]), 250);
});
