import { createElement } from 'react';
import { createRoot } from 'react-dom/client';

import { App } from './app';
import './style.css';

createRoot(document.body.appendChild(document.createElement('div'))).render(createElement(App));
