with Ada.Text_IO;

package body Cart is
   type Line is record
      Count : Natural;
   end record;

   procedure Log is null;

   --  Puts an item in.
   function Add (N : Natural) return Natural is
   begin
      if N > Natural'First then
         Log;
      end if;
      return N;
   end Add;

   PROCEDURE Run IS
      Total : Natural := Add (1);
   BEGIN
      null;
   END Run;
end Cart;
