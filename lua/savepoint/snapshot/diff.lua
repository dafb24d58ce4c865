return function() error("not written yet") end
