const assert = require('node:assert');
const { test } = require('node:test');
const { total } = require('../src/cart');

test('T-1.1 ten items cost 10% less', () => {
  assert.strictEqual(total([{ price: 100, quantity: 9 }]), 900);
  assert.strictEqual(total([{ price: 100, quantity: 10 }]), 900);
});

test('T-1.2 the discount rounds down', () => {
  assert.strictEqual(total([{ price: 99, quantity: 11 }]), 980);
});
