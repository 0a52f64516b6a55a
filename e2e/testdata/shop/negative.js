test('refuses a negative quantity', () => {
  assert.throws(() => total([{ price: 100, quantity: -1 }]), RangeError);
});
