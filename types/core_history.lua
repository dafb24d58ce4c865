---@meta
-- The core's histories, for the type checker: csrc/history.

--- It holds the records of one mark at a time, and "the mark" below is that one.
---@class savepoint.Marks: userdata

--- What differs between a walk and the mark.
---@class savepoint.MarkComparison: userdata

--- The marks' fixed objects, by their names in the history.
---@alias savepoint.FixedObjects table<integer, any>

---@class savepoint.CompareRequest
---@field fixed savepoint.FixedObjects The comparison adds to it.
---@field makes_delta? boolean So that it can become a mark. The view must be that of a save, with its `gone`.
---@field any_order? boolean The order of the roots is no difference.

--- Entries of a mark's image, parents first.
---@class savepoint.Work
---@field resources integer[] Those that need their data.
---@field entries integer[] The objects that do.
---@field spawns integer[] Of those, the ones that must be made,
---@field reuses integer[] and the others.
---@field revived integer[] Of the reused, those that had left the world.
---@field unmatched integer[] Live entries that the mark lacks.

---@class savepoint.core
---@field new_history fun(keep: integer): savepoint.Marks
---It cannot fail.
---@field forget_marks fun(marks: savepoint.Marks)
---Makes it hold that mark. It returns the mark's ID counter, and whether the same data might not compare equal to it;
---or nothing, if there is no such mark.
---@field seek_mark fun(marks: savepoint.Marks, number: number): integer?, boolean?
---It takes a scope, the marks, a walk's view and a CompareRequest. The digest is of the delta, unless that is empty.
---@field compare_with_mark fun(...: any): savepoint.MarkComparison, integer?
---It takes a scope and the marks. Given a comparison too, its live view and the fixed objects, it fills in the new
---view's `objects`, and leaves empty the records that nothing needs.
---@field rebuild_mark fun(...: any): savepoint.View, savepoint.Work
---It takes the marks, a comparison with the current one, the ID counter, the fixed objects and the labels, and returns
---the new mark's number. What it forgets goes from those two tables. With `true` after them, the current mark stays
---so, and it cannot fail.
---@field add_mark fun(...: any): integer
---Makes the mark the current one. It cannot fail.
---@field choose_mark fun(marks: savepoint.Marks, fixed: savepoint.FixedObjects)
---The numbers of the current mark, of those before and after it, of the oldest, and of the next to be made.
---@field nearby_marks fun(marks: savepoint.Marks): integer?, integer?, integer?, integer?, integer
---Their numbers, and the bytes that they take.
---@field list_marks fun(marks: savepoint.Marks): integer[], integer
---@field have_same_stashes fun(first: savepoint.ShelfBox, second: savepoint.ShelfBox): boolean
