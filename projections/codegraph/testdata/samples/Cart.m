classdef Cart < handle
    properties
        items = []
    end
    methods
        function obj = Cart()
            import money.tax
        end
        function n = add(obj, x)
            % Puts an item in.
            if x(end)' > 0, n = total('end'); end
        end
    end
end

function n = total(x)
    n = x';
    n = n.*x.(field)./ ... the rest
        n.';
end
