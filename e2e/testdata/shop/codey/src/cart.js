const linePrice = ({ price, quantity }) => Math.floor(price * quantity * (quantity >= 10 ? 90 : 100) / 100);

// total returns the price of a cart's lines, in cents.
exports.total = (lines) => lines.reduce((sum, line) => sum + linePrice(line), 0);
