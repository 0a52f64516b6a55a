// total returns the price of a cart's lines, in cents.
exports.total = (lines) => lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
