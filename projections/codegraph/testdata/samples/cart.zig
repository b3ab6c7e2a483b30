const std = @import("std");

const Other = struct {
    fn add(self: Other) void {}
};

pub const Cart = struct {
    other: *const Other,
    name: []const u8 = "}",

    /// Puts an item in.
    pub fn add(self: *Cart, n: u32) error{Full}!void {
        self.other.add();
    }
};

fn run(cart: *Cart) !void {
    try cart.add(1);
}
